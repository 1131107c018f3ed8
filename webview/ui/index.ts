// Charts are imported from their own file, so that a view without one does not carry uPlot.
import "@vscode/codicons/dist/codicon.css";
import "./base.css";

export { formatBytes, formatCount, formatNumber, formatShare } from "../../src/contracts/wording";
export { Button, Checkbox, Field, Icon, IconButton, Link, Select, Tabs, TextField } from "./controls";
export { connect, mount, problemOf, type Reply, type Send, useReply } from "./host";
export { Badge, Empty, FactList, Loading, NamedValues, Notice, Page, Section, Tile, Tiles, Toolbar } from "./layout";
export { ActionButton, ProblemNotice } from "./problem";
export { Bar, type Column, ShareBar, Table } from "./table";
export { fileName, numberOrDash, placeText, shareOrDash } from "./wording";
