import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PairsBuild } from "../../src/contracts/pairs-view";
import { Loading, mount } from "../ui";
import { host } from "./host";
import { Report } from "./report";
import { Review, type ReviewState } from "./review";
import "./pairs.css";

function App(): VNode {
  const [build, setBuild] = useState<PairsBuild>();
  const [review, setReview] = useState<ReviewState>();
  host.useEvents((message) => {
    switch (message.type) {
      case "build":
        host.saveState(message.build);
        return setBuild(message.build);
      case "report-opens":
        return setReview(undefined);
      case "review-opens":
        return setReview({ filter: message.filter });
      case "review-failed":
        return setReview((state) => state && { filter: state.filter, failure: message.message });
      case "page":
        return setReview((state) => state && { filter: state.filter, shown: message });
    }
  });
  if (!build) return <Loading title="Loading the report" />;
  return review ? <Review build={build} {...review} onLeave={() => setReview(undefined)} /> : <Report build={build} />;
}

mount(<App />);
