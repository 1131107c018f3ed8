import type { PairsBuild, PairsEvent, PairsRequests } from "../../src/contracts/pairs-view";
import { connect } from "../ui";

export const host = connect<PairsRequests, PairsEvent, PairsBuild>();
