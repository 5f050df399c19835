// The calculator's form, saving a figure, and printing. Text goes in as text nodes, never as markup.

const { models, decimals } = JSON.parse(document.getElementById("models").textContent);
const [chooser, about, form, answer] = ["model", "about", "inputs", "answer"].map((id) => document.getElementById(id));
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const GROUPS = {
  B: "B, predicted to benefit",
  NB: "NB, not predicted to benefit",
  B1: "B1, most benefit",
  B2: "B2, in between",
  B3: "B3, least benefit",
};

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const byFunction = (name) => models.find((model) => model.score_function === name);
const rounded = (value, digits = 4) => String(Number(value.toPrecision(digits)));
const options = (pairs) => pairs.map(([value, label]) => element("option", { value }, label));

// One input of the form. `read` gives its value in the warehouse's unit, null if blank, or undefined if it is refused.
function field(input) {
  const id = `input-${input.name}`;
  const choices = input.type === "boolean" ? [["true", "yes"], ["false", "no"]] : input.levels.map((l) => [l, l]);
  const entry =
    input.type === "number"
      ? element("input", { id, inputMode: "decimal", autocomplete: "off" })
      : element("select", { id }, ...options([["", ""], ...choices]));
  const unit =
    input.units.length > 1
      ? element("select", { id: `unit-${input.name}`, ariaLabel: `Unit of ${input.name}` },
          ...options(input.units.map(({ label }, i) => [i, label])))
      : element("span", {}, input.units[0].label);
  const problem = element("small", { className: "problem" });
  const label = element("label", { htmlFor: id, title: input.name }, input.description || input.name);
  if (input.assumed !== null) label.append(element("small", {}, " (optional)"));

  function refuse(why) {
    problem.textContent = why;
  }

  function read() {
    const text = entry.value.trim();
    problem.textContent = "";
    if (text === "") return null;
    if (input.type !== "number") return input.type === "boolean" ? text === "true" : entry.value;
    if (!NUMBER.test(text) || !Number.isFinite(Number(text))) return refuse("Write a number like 1250.5, with no comma.");
    const { factor, shift, label } = input.units[unit.value ?? 0];
    const value = factor === 1 && shift === 0 ? Number(text) : Number((text * factor + shift).toFixed(decimals));
    if (input.lowest === null || (value >= input.lowest && value <= input.highest)) return value;
    const [lowest, highest] = [input.lowest, input.highest].map((limit) => rounded((limit - shift) / factor));
    return refuse(`Possible values run from ${lowest} to ${highest} ${label}. Check the unit.`);
  }

  return { input, read, node: element("div", {}, label, element("span", {}, entry, unit), problem) };
}

function figures(model, result) {
  const name = model.is_benefit ? "Benefit index" : { points: "Points", logit: "Linear predictor" }[model.output];
  const percent = (risk) => (risk < 0.001 ? "<0.1%" : risk > 0.999 ? ">99.9%" : `${(100 * risk).toFixed(1)}%`);
  const shown = [
    ["risk", `Risk of ${model.outcome ?? "the outcome"}`, percent],
    ["score", model.lacks ? `${name} (no intercept was published, so no risk)` : (name ?? "Score"), rounded],
    ["odds_ratio", "Odds ratio for a worse outcome on treatment", (ratio) => rounded(ratio, 3)],
    ["two_groups", "Group", (group) => GROUPS[group]],
    ["three_groups", "Of three groups", (group) => GROUPS[group]],
  ];
  return shown
    .filter(([key]) => result[key] !== null)
    .map(([key, label, format]) =>
      element("p", {}, label, element("data", { className: key, value: result[key] }, format(result[key]))));
}

function assumptions(model, values) {
  const written = ({ assumed, type, units }) =>
    type === "number" ? `${rounded(assumed)} ${units[0].label}`.trim() : type === "boolean" ? (assumed ? "yes" : "no") : assumed;
  const blanks = model.inputs.filter(({ name }) => values.get(name) === null);
  const list = blanks.map((input) => `${input.name} = ${written(input)}`).join(", ");
  return list && element("small", {}, `Left blank, so assumed: ${list}.`);
}

function update(model, fields) {
  const values = new Map(fields.map(({ input, read }) => [input.name, read()]));
  const say = (text) => element("small", {}, text);
  if ([...values.values()].includes(undefined)) return answer.replaceChildren(say("No result: correct the marked values."));
  const result = calculate(model, values);
  if (result.score === null) return answer.replaceChildren(say(`No result yet; ${result.reason}.`));
  const scorer = result.is_fallback ? byFunction(model.fallback) : model;
  const notes = [
    result.is_fallback && say(`Scored by the fallback index ${scorer.model}; ${result.reason}.`),
    assumptions(scorer, values),
    scorer.is_synthetic && element("b", { className: "synthetic" }, "Fitted to synthetic data"),
  ];
  answer.replaceChildren(...figures(scorer, result), ...notes.filter(Boolean));
}

function choose() {
  const model = byFunction(chooser.value);
  const inputs = [...(model.fallback ? byFunction(model.fallback).inputs : []), ...model.inputs];
  const fields = [...new Map(inputs.map((input) => [input.name, input])).values()].map(field);
  const sentences = [model.citation, model.status, model.notes, `In SQL it is ${model.score_function}.`];
  about.replaceChildren(element("b", {}, `${model.title}. `), sentences.filter(Boolean).join(" "));
  form.replaceChildren(...fields.map(({ node }) => node));
  form.oninput = () => update(model, fields);
  update(model, fields);
}

if (chooser) {
  chooser.onchange = choose;
  choose();
}

for (const button of document.querySelectorAll("button[data-save]")) {
  button.onclick = () => {
    const drawing = new XMLSerializer().serializeToString(button.closest("figure").querySelector("svg"));
    const href = URL.createObjectURL(new Blob([drawing], { type: "image/svg+xml" }));
    element("a", { href, download: button.dataset.save }).click();
  };
}
