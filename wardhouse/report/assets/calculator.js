// Evaluates the expression trees of py_models/model/expressions.py, with SQL's rules for null.

const propagateNull = (operate) => (...operands) => (operands.includes(null) ? null : operate(...operands));
const combineTests = (decisive) => (...tests) =>
  tests.includes(decisive) ? decisive : tests.includes(null) ? null : !decisive;
const dropNulls = (operands) => operands.filter((operand) => operand !== null);

function selectCase(...operands) {
  const index = operands.slice(0, -1).findIndex((operand, i) => i % 2 === 0 && operand);
  return index < 0 ? operands.at(-1) : operands[index + 1];
}

const OPERATORS = {
  "+": propagateNull((a, b) => a + b),
  "-": propagateNull((a, b) => a - b),
  "*": propagateNull((a, b) => a * b),
  "/": propagateNull((a, b) => a / b),
  "=": propagateNull((a, b) => a === b),
  "<": propagateNull((a, b) => a < b),
  ">": propagateNull((a, b) => a > b),
  "<=": propagateNull((a, b) => a <= b),
  ">=": propagateNull((a, b) => a >= b),
  "||": propagateNull((a, b) => `${a}${b}`),
  ln: propagateNull(Math.log),
  log10: propagateNull(Math.log10),
  sqrt: propagateNull(Math.sqrt),
  exp: propagateNull(Math.exp),
  positive_cube: propagateNull((x) => Math.max(x, 0) ** 3),
  number: propagateNull(Number),
  and: combineTests(false),
  or: combineTests(true),
  not: propagateNull((a) => !a),
  is_null: (a) => a === null,
  coalesce: (...operands) => dropNulls(operands)[0] ?? null,
  greatest: (...operands) => (dropNulls(operands).length ? Math.max(...dropNulls(operands)) : null),
  case: selectCase,
  lookup: (key, table) => new Map(table.pairs).get(key) ?? null,
  join: (...parts) => dropNulls(parts).join(", ") || null,
};

function evaluate(tree, columns) {
  if (!Array.isArray(tree)) return tree;
  const [operator, ...operands] = tree;
  if (operator === "column") return columns.get(operands[0]) ?? null;
  return OPERATORS[operator](...operands.map((operand) => evaluate(operand, columns)));
}

// `score` is the fallback's where `is_fallback`; `reason` then explains why the model has none of its own.
function calculate(model, inputs) {
  const { score, fallback_score, reason, ...outputs } = model.expressions;
  const scores = new Map([["score", evaluate(score, inputs)], ["fallback score", evaluate(fallback_score, inputs)]]);
  const result = Object.fromEntries(Object.entries(outputs).map(([name, tree]) => [name, evaluate(tree, scores)]));
  return { ...result, score: result.benefit_index, reason: evaluate(reason, inputs) };
}
