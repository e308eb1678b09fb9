// Prints the TypeScript types of the package's answers, from the JSON Schema.
import { readFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const schema = JSON.parse(readFileSync(new URL("../docs/schema.json", import.meta.url), "utf8"));
const commands = ["Inspect", "Check", "Explain", "Kernels", "Disasm", "Size", "Diff", "Plan", "Targets"];
schema.anyOf = commands.map((command) => ({ $ref: `#/$defs/${command}Output` }));
schema.title = "Output";
process.stdout.write(await compile(schema, "Output", { additionalProperties: false, bannerComment: "" }));
