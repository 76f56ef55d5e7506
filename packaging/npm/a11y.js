#!/usr/bin/env node
// Runs the binary for this machine, and stands in for it.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { join } = require("node:path");

const machine = `${process.platform}-${process.arch}`;
// Windows 11 on Arm emulates x64.
const build = machine === "win32-arm64" ? "win32-x64" : machine;
const program = join(__dirname, "bin", build, process.platform === "win32" ? "a11y.exe" : "a11y");
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });

// It must hear these, to let go of keys. On Windows the console tells it, and `kill` would end it at once.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", (error) => {
  console.error(`a11y: this package has no program that runs on ${machine}: ${error.message}`);
  process.exit(1);
});
child.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));
