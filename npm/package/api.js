import { Build } from "./gfxfit.js";

export { explain, plan, targets } from "./gfxfit.js";

export const open = (input, options) => new Build(input, options);

function withBuild(input, options, ask) {
  const build = open(input, options);
  try {
    return ask(build);
  } finally {
    build.free();
  }
}

// Reads the input for one question. Options that are no object are passed on whole, to be refused.
const once = (method) => (input, options) => {
  if (options && typeof options === "object") {
    const { name, ...question } = options;
    return withBuild(input, { name }, (build) => build[method](question));
  }
  return withBuild(input, options, (build) => build[method]());
};

export const inspect = (input, options) => withBuild(input, options, (build) => build.inspect());
export const check = once("check");
export const kernels = once("kernels");
export const disasm = once("disasm");
export const size = once("size");
export const extract = once("extract");

export const diff = (older, newer, options) =>
  withBuild(older, {}, (one) => withBuild(newer, {}, (other) => one.diff(other, options)));
