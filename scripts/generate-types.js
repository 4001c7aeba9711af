// Generates the front end's types from the server's OpenAPI schema. With --check, it fails if the file is stale.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, resolve } from "node:path";
// It needs the JavaScript API of TypeScript 6, so package.json installs that beside TypeScript 7, which provides `tsc`.
import generateTypes, { astToString } from "openapi-typescript";

const OUTPUT_PATH = "frontend/app/api/schema.d.ts";
const HEADER = "// `npm run types` generates this file from the server's OpenAPI schema. Do not edit it.\n\n";
const PRINT_SCHEMA = `
import json
from headscarp_backend.app import create_app
from headscarp_backend.http.openapi import build_openapi_schema
print(json.dumps(build_openapi_schema(create_app())))`;

const env = { ...process.env, PATH: `${resolve(".venv/bin")}${delimiter}${process.env.PATH}` };
const output = execFileSync("python", ["-c", PRINT_SCHEMA], { env, encoding: "utf8", maxBuffer: Infinity });
const { openapi, info, components } = JSON.parse(output);
const nodes = await generateTypes(
  { openapi, info, components: { schemas: components.schemas } },
  { alphabetize: true },
);
// The comments are omitted, so that a change to a description does not make the file stale.
const source = HEADER + astToString(nodes, { formatOptions: { removeComments: true } });

if (!process.argv.includes("--check")) writeFileSync(OUTPUT_PATH, source);
else if (readFileSync(OUTPUT_PATH, "utf8") !== source) {
  console.error(`${OUTPUT_PATH} does not match the server's OpenAPI schema. Run \`npm run types\`.`);
  process.exitCode = 1;
}
