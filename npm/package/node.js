import { readFileSync } from "node:fs";
import { initSync } from "./gfxfit.js";

initSync({ module: readFileSync(new URL("./gfxfit_bg.wasm", import.meta.url)) });

export * from "./api.js";
