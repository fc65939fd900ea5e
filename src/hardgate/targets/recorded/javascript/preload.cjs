// Loaded into each Node process of a recording command, so that it also reaches a runner behind
// `npm test` or a shell. It leaves every other program alone.
"use strict";
const { spawnSync } = require("child_process");
const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");

const folder = process.env.HARDGATE_RUNNER_EVENTS;
const eventsFile = () => path.join(folder, `${process.pid}.json`);

function script() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch {
    return "";
  }
}

// Every test needs a result, and no report says which ones an early stop left out.
function runEveryTest(flag) {
  const words = process.argv.slice(2);
  const isBail = (word) => /^(--bail|--no-bail|-b)(=|$)/.test(word);
  const isCount = (word, at) => /^\d+$/.test(word) && /^(--bail|-b)$/.test(words[at - 1]);
  const kept = words.filter((word, at) => !isBail(word) && !isCount(word, at));
  process.argv.splice(2, words.length, flag, ...kept);
}

// Before version 5, Vitest leaves unhandled errors out of its JUnit report.
async function saveUnhandledErrors(program) {
  const reporters = path.join(path.dirname(program), "dist", "reporters.js");
  if (!fs.existsSync(reporters)) return;
  const { prototype } = (await import(pathToFileURL(reporters))).JUnitReporter;
  const hook = prototype.onTestRunEnd ? "onTestRunEnd" : "onFinished";
  const original = prototype[hook];
  prototype[hook] = function (...given) {
    const { config, state } = this.ctx;
    const errors = config.dangerouslyIgnoreUnhandledErrors ? [] : state.getUnhandledErrors();
    const unhandled = errors.map((error) => ({
      name: [error?.type || error?.name || "Unhandled Error", error?.message].filter(Boolean).join(": "),
      message: String(error?.stack ?? error?.message ?? error),
    }));
    fs.writeFileSync(eventsFile(), JSON.stringify({ unhandled }));
    return original.apply(this, given);
  };
}

// Node has read its flags by now, so it is started again with one more reporter.
function addNodeReporter(flags) {
  const reporter = pathToFileURL(path.join(__dirname, "node_reporter.mjs"));
  const added = [`--test-reporter=${reporter}`, `--test-reporter-destination=${eventsFile()}`];
  // With several reporters, each needs a destination.
  if (!flags.includes("--test-reporter-destination")) added.push("--test-reporter-destination=stdout");
  const words = [...added, ...process.execArgv, ...process.argv.slice(1)];
  const { status, signal } = spawnSync(process.execPath, words, { stdio: "inherit" });
  if (signal) process.kill(process.pid, signal);
  process.exit(status ?? 1);
}

function preparation() {
  const program = script();
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
  if (/\/node_modules\/jest(-cli)?\/bin\/jest\.js$/.test(program)) return () => runEveryTest("--no-bail");
  if (/\/node_modules\/vitest\/vitest\.mjs$/.test(program)) {
    return () => {
      runEveryTest("--bail=0");
      saveUnhandledErrors(program);
    };
  }
  const isNodeRunner = /--test-reporter[= ]\S*junit/.test(flags) && !process.env.NODE_TEST_CONTEXT;
  const runsTests = process.execArgv.some((word) => /^--test(-reporter)?(=|$)/.test(word));
  return isNodeRunner && runsTests ? () => addNodeReporter(flags) : null;
}

const prepare = folder && preparation();
if (prepare) {
  // A runner that the tests themselves start is not the one that writes the report.
  delete process.env.HARDGATE_RUNNER_EVENTS;
  prepare();
}
