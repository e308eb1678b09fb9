import init from "./gfxfit.js";

await init({ module_or_path: new URL("./gfxfit_bg.wasm", import.meta.url) });

export * from "./api.js";
