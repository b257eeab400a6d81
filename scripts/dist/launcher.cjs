#!/usr/bin/env node
// The npm package's command: starts the program from the package that npm chose for this system.
const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const isWindows = process.platform === "win32";
const ownPackage = `apimemcp-${process.platform}-${process.arch}`;

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(`apimemcp: ${message}`);
  process.exit(1);
}

function findProgram() {
  try {
    return require.resolve(`${ownPackage}/apimemcp${isWindows ? ".exe" : ""}`);
  } catch {
    return fail(`The package ${ownPackage} is missing. Install apimemcp again with --include=optional, or from source if this system has no such package.`);
  }
}

const program = spawn(findProgram(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  // On Windows the console tells the program itself, and kill would end it with its output unfinished.
  process.on(signal, () => isWindows || program.kill(signal));
}
program.on("error", (error) => fail(error.message));
program.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));
