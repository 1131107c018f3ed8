// Charts are imported from their own file, so that a view without one does not carry uPlot.
import "@vscode/codicons/dist/codicon.css";
import "./base.css";

export { countOf, formatBytes, formatCount, formatShare } from "../../src/contracts/view";
export { Button, Checkbox, Field, Icon, IconButton, Link, Select, TextField } from "./controls";
export { connect, type Host, mount } from "./host";
export { Badge, Empty, Loading, Notice, Page, Section, Tile, Tiles, Toolbar } from "./layout";
export { type Column, Meter, Table } from "./table";
