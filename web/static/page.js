import init, { startPage } from "./gfxfit.js";

await init({ module_or_path: new URL("gfxfit_bg.wasm", import.meta.url) });
startPage();
