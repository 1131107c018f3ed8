import type { FromPairsView, PairsBuild, ToPairsView } from "../../src/contracts/pairs-view";
import { connect } from "../ui";

export const host = connect<ToPairsView, FromPairsView, PairsBuild>();
