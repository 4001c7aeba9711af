// Copies the front end's libraries, with their licences, from node_modules. Run it after changing their versions.
import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const COPIED_FILES = {
  "leaflet.js": "leaflet/dist/leaflet-src.esm.js",
  "leaflet.css": "leaflet/dist/leaflet.css",
  "leaflet.LICENSE": "leaflet/LICENSE",
  "preact.js": "preact/dist/preact.mjs",
  "hooks.js": "preact/hooks/dist/hooks.mjs",
  "preact.LICENSE": "preact/LICENSE",
  "htm.js": "htm/dist/htm.module.js",
  "htm.LICENSE": "htm/LICENSE",
  "swagger-ui.js": "swagger-ui-dist/swagger-ui-bundle.js",
  "swagger-ui.css": "swagger-ui-dist/swagger-ui.css",
  "swagger-ui.LICENSE": "swagger-ui-dist/LICENSE",
  "swagger-ui.NOTICE": "swagger-ui-dist/NOTICE",
  "swagger-ui-bundle.js.LICENSE.txt": "swagger-ui-dist/swagger-ui-bundle.js.LICENSE.txt",
};
const TYPE_DECLARATIONS = {
  "leaflet.d.ts": 'export * from "leaflet";',
  "preact.d.ts": 'export * from "preact";',
  "hooks.d.ts": 'export * from "preact/hooks";',
  "htm.d.ts": 'export { default } from "htm";',
};
// Only these exports of Observable Plot, and the parts of D3 that they use, are bundled.
const PLOT_EXPORTS = "cell, dot, line, plot, rect, ruleX, ruleY, text";
const PLOT_TYPES = "Markish, PlotOptions, ScaleOptions";

rmSync("frontend/vendor", { recursive: true, force: true });
mkdirSync("frontend/vendor");
for (const [name, source] of Object.entries(COPIED_FILES)) {
  // The content security policy forbids an inline import map, so the bare import of preact becomes a relative path.
  const text = readFileSync(`node_modules/${source}`, "utf8")
    .replace('from"preact"', 'from"./preact.js"')
    .replace(/^\/[/*]# sourceMappingURL=.*$/m, "");
  writeFileSync(`frontend/vendor/${name}`, text);
}
for (const [name, text] of Object.entries(TYPE_DECLARATIONS)) writeFileSync(`frontend/vendor/${name}`, `${text}\n`);

/** Bundles the module `entry` as `name`.js, and writes the licences of all its packages to `name`.LICENSE. */
function bundleLibrary(name, entry) {
  const outfile = `frontend/vendor/${name}.js`;
  const { metafile } = buildSync({
    stdin: { contents: entry, resolveDir: "." },
    outfile,
    bundle: true,
    format: "esm",
    minify: true,
    metafile: true,
  });
  const bundledPaths = Object.keys(metafile.outputs[outfile].inputs);
  const packageNames = bundledPaths.flatMap((path) => path.match(/(?<=node_modules\/)(?:@[^/]+\/)?[^/]+/) ?? []);
  const licenses = [...new Set(packageNames)].sort().map((packageName) => {
    const [licensePath] = globSync(`node_modules/${packageName}/LICENSE*`);
    return `${packageName}\n\n${readFileSync(licensePath, "utf8")}`;
  });
  writeFileSync(`frontend/vendor/${name}.LICENSE`, licenses.join("\n---\n\n"));
}

const plotEntry = `export { ${PLOT_EXPORTS} } from "@observablehq/plot";\n`;
bundleLibrary("plot", plotEntry);
writeFileSync("frontend/vendor/plot.d.ts", `${plotEntry}export type { ${PLOT_TYPES} } from "@observablehq/plot";\n`);

bundleLibrary("tus", 'export { defaultOptions, DetailedError, Upload } from "tus-js-client";');
// A browser has no Buffer type.
const tusTypes = readFileSync("node_modules/tus-js-client/lib/index.d.ts", "utf8").replaceAll(" | Buffer", "");
writeFileSync("frontend/vendor/tus.d.ts", tusTypes);
