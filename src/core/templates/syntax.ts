// The syntax tree of @huggingface/jinja, which exports no types for it. Names that start with "#" cannot be written
// in a template: `parse.ts` uses them to carry what the parser has no node for.

export interface Operator {
  value: string;
  /** Which brackets it stands in. The parser drops parentheses, and two precedences need mending without them. */
  group: number;
}

export type Identifier = { type: "Identifier"; value: string };
export type Binary = { type: "BinaryExpression"; operator: Operator; left: Expression; right: Expression };
export type Call = { type: "CallExpression"; callee: Expression; args: Expression[] };
export type Member = { type: "MemberExpression"; object: Expression; property: Expression; computed: boolean };

export type Expression =
  | Identifier
  | Binary
  | Call
  | Member
  | { type: "StringLiteral"; value: string }
  | { type: "IntegerLiteral"; value: number }
  | { type: "ArrayLiteral" | "TupleLiteral"; value: Expression[] }
  | { type: "ObjectLiteral"; value: Map<Expression, Expression> }
  | { type: "UnaryExpression"; operator: Operator; argument: Expression }
  | { type: "FilterExpression"; operand: Expression; filter: Expression }
  | { type: "SelectExpression"; lhs: Expression; test: Expression }
  | { type: "Ternary"; condition: Expression; trueExpr: Expression; falseExpr: Expression }
  | { type: "SliceExpression"; start?: Expression; stop?: Expression; step?: Expression }
  | { type: "KeywordArgumentExpression"; key: Identifier; value: Expression }
  | { type: "SpreadExpression" | "KeywordSpreadExpression"; argument: Expression };

export type If = { type: "If"; test: Expression; body: Statement[]; alternate: Statement[] };
export type For = {
  type: "For";
  loopvar: Expression;
  iterable: Expression;
  body: Statement[];
  defaultBlock: Statement[];
};
export type Assignment = { type: "Set"; assignee: Expression; value: Expression | null; body: Statement[] };
export type FilterBlock = { type: "FilterStatement"; filter: Call; body: Statement[] };

export type Statement =
  | Expression
  | If
  | For
  | Assignment
  | FilterBlock
  /** Real comments are gone. This one holds the line of the tag that follows it. */
  | { type: "Comment"; value: string }
  | { type: "Break" | "Continue" }
  | { type: "Macro"; name: Identifier; args: Expression[]; body: Statement[] }
  | { type: "CallStatement"; call: Call; callerArgs: Expression[] | null; body: Statement[] };

/** Starts the name of a number that the parser would round or misread. */
export const NUMBER = "#number ";
/** Start the names of filters that stand for tests, which the parser allows no arguments. */
export const TEST = "#is ";
export const NEGATED_TEST = "#is not ";
/** Fills the place after a tuple's last comma. */
export const NOTHING = "#nothing";
/** The captured text inside `{% filter %}`. */
export const BODY = "#body";
