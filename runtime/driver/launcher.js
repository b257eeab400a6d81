// Stands in front of Playwright's cli.js to make it start faster. playwright-go runs it
// twice: once only to ask the version, and once to serve.
const fs = require("node:fs");
const path = require("node:path");

const packageDir = path.join(__dirname, "..", "..", "package");

/** Keeps V8's compiled code for Playwright's two multi-megabyte bundles between starts. */
function cacheCompiledBundles() {
  const vm = require("node:vm");
  /** @type {any} */
  const Module = require("node:module");
  const compile = Module.prototype._compile;
  /**
   * @param {string} source
   * @param {string} filename
   * @param {unknown[]} rest
   */
  Module.prototype._compile = function (source, filename, ...rest) {
    if (!filename.endsWith("Bundle.js")) return compile.call(this, source, filename, ...rest);
    const cache = path.join(__dirname, `${path.basename(filename)}-${process.version}-${process.arch}.cache`);
    const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
    const script = new vm.Script(Module.wrap(source), { filename, cachedData });
    if (!cachedData || script.cachedDataRejected) {
      // At exit the cache also holds every function that a run needed.
      process.once("exit", () => {
        try {
          fs.writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
          fs.renameSync(`${cache}.${process.pid}`, cache);
        } catch {
          // A read-only folder only costs time.
        }
      });
    }
    return script.runInThisContext()(this.exports, Module.createRequire(filename), this, filename, path.dirname(filename));
  };
}

/**
 * Puts the temporary files of Playwright and Chromium where they are removed after a crash too.
 *
 * @param {string} folder
 */
function keepTemporaryFilesIn(folder) {
  // A program that is done exits at once, and leaves the driver to clear up.
  process.once("exit", () => {
    try {
      for (const own of [folder, `${folder}.lock`]) fs.rmSync(own, { recursive: true, force: true });
    } catch {
      // The next driver's start removes what is left.
    }
  });
  // Chromium makes a socket 46 bytes below its folder, and a socket's path has at most 107.
  if (process.platform === "linux" && Buffer.byteLength(folder) > 61) require("node:os").tmpdir = () => folder;
  else process.env[process.platform === "win32" ? "TEMP" : "TMPDIR"] = folder;
}

if (process.argv[2] === "--version") {
  fs.writeSync(1, require(path.join(packageDir, "package.json")).version);
} else {
  if (process.env.APIMEMCP_DRIVER_TMPDIR) keepTemporaryFilesIn(process.env.APIMEMCP_DRIVER_TMPDIR);
  // A closed terminal signals us too, but the program may be under nohup. We end when it does.
  process.on("SIGHUP", () => {});
  cacheCompiledBundles();
  require(path.join(packageDir, "cli.js"));
}
