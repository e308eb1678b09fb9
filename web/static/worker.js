import { initSync, answer } from "./gfxfit.js";

// The page sends the module that it has already compiled, and then requests.
onmessage = ({ data: module }) => {
  initSync({ module });
  onmessage = ({ data }) => answer(data);
};
