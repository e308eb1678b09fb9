import init, { startPage } from "./gfxfit.js";

await init({ module_or_path: new URL("gfxfit_bg.wasm", import.meta.url) });
startPage();

// A page with a server behind it has no use offline. Browsers allow this only on localhost and over TLS.
if (!document.querySelector("meta[name=gfxfit-server]")) navigator.serviceWorker?.register("offline.js");
