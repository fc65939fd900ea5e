// Loaded into each Node process of a recording command, so that it also reaches a runner behind
// `npm test` or a shell. It leaves every other program alone.
"use strict";
const { spawnSync } = require("child_process");
const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");
const { isMainThread } = require("worker_threads");

const REPORTER = pathToFileURL(path.join(__dirname, "node_reporter.mjs")).href;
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

const testsIn = (task) => (task.tasks ? task.tasks.flatMap(testsIn) : [task]);

// Vitest's JUnit report lacks what is logged outside a test, and before version 5 unhandled errors.
async function watchVitest(program) {
  const dist = path.join(path.dirname(program), "dist");
  const isOld = fs.existsSync(path.join(dist, "reporters.js"));
  const module = pathToFileURL(path.join(dist, isOld ? "reporters.js" : "node.js"));
  const { prototype } = (await import(module)).JUnitReporter;
  const hook = prototype.onTestRunEnd ? "onTestRunEnd" : "onFinished";
  const { [hook]: original, onUserConsoleLog } = prototype;
  const logged = [];
  prototype.onUserConsoleLog = function (log) {
    logged.push(log.content);
    return onUserConsoleLog?.call(this, log);
  };
  prototype[hook] = function (...given) {
    const { config, state } = this.ctx;
    const errors = isOld && !config.dangerouslyIgnoreUnhandledErrors ? state.getUnhandledErrors() : [];
    const unhandled = errors.map((error) => ({
      name: [error?.type || error?.name || "Unhandled Error", error?.message].filter(Boolean).join(": "),
      message: String(error?.stack ?? error?.message ?? error),
    }));
    fs.writeFileSync(eventsFile(), JSON.stringify({ unhandled, printed: logged.join("\n") }));
    // It would list a `test.fails` as passed.
    const expected = state.getFiles().flatMap(testsIn).filter((test) => test.fails && test.result?.state === "pass");
    for (const test of expected) test.mode = "skip";
    return original.apply(this, given);
  };
}

// The mark outlives a test file that is killed, or that calls `process.exit`. The reporter reads it.
function markUntilItEnds(program) {
  const mark = path.join(folder, `${process.ppid}-${process.pid}.running`);
  fs.writeFileSync(mark, program);
  const { unlinkSync } = fs;
  process.on("exit", () => {
    const exitsItself = /internal\/process\/per_thread.*\n(?!.*internal\/test_runner)/.test(new Error().stack);
    // A plain script has no tests to lose.
    if (exitsItself && process.moduleLoadList.includes("NativeModule test")) return;
    try {
      unlinkSync(mark);
    } catch {
      // A test left the file system mocked. The mark alone fails nothing.
    }
  });
}

// Node shows an error in an `exit` listener only by its exit code, which a failing test sets too.
function watchExit(program) {
  const { writeFileSync } = fs;
  const save = (error) => {
    const hook = { name: `exit of ${path.relative(start, program)}`, message: String(error?.stack ?? error) };
    writeFileSync(eventsFile(), JSON.stringify({ hooks: [hook] }));
  };
  const start = process.cwd();
  process.on("exit", () => process.on("uncaughtExceptionMonitor", save));
}

// Node says nothing of a global teardown that throws.
function saveFailedRun(error) {
  fs.writeFileSync(eventsFile(), JSON.stringify({ outside: [`A global hook failed: ${error}`] }));
  process.exitCode = 1;
}

// Node has read its flags by now, so it is started again with one more reporter.
function addNodeReporter(flags) {
  const added = [`--test-reporter=${REPORTER}`, `--test-reporter-destination=${eventsFile()}`];
  // With several reporters, each needs a destination.
  if (!flags.includes("--test-reporter-destination")) added.push("--test-reporter-destination=stdout");
  const words = [...added, ...process.execArgv, ...process.argv.slice(1)];
  const { status, signal } = spawnSync(process.execPath, words, { stdio: "inherit" });
  if (signal) process.kill(process.pid, signal);
  process.exit(status ?? 1);
}

// A runner that the tests themselves start is not the one that writes the report.
function leaveChildrenAlone() {
  for (const [name, added] of Object.entries(JSON.parse(process.env.HARDGATE_RUNNER_OPTIONS ?? "{}"))) {
    const rest = (process.env[name] ?? "").replace(added, "").trim();
    if (rest) process.env[name] = rest;
    else delete process.env[name];
  }
  delete process.env.HARDGATE_RUNNER_EVENTS;
}

function prepare() {
  const program = script();
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
  const runsTests = process.execArgv.some((word) => /^--test(-reporter)?(=|$)/.test(word));
  if (process.env.NODE_TEST_CONTEXT) {
    markUntilItEnds(program);
    watchExit(program);
  } else if (/\/node_modules\/jest(-cli)?\/bin\/jest\.js$/.test(program)) {
    runEveryTest("--no-bail");
  } else if (/\/node_modules\/vitest\/vitest\.mjs$/.test(program)) {
    runEveryTest("--bail=0");
    watchVitest(program);
  } else if (!flags.includes(REPORTER)) {
    if (runsTests && /--test-reporter[= ]\S*junit/.test(flags)) addNodeReporter(flags);
    return;
  } else if (process.execArgv.includes("--test") && !/test-isolation[= ]none/.test(flags)) {
    if (flags.includes("--test-global-setup")) process.on("unhandledRejection", saveFailedRun);
    return; // Each test file gets a process, which needs this script too.
  }
  leaveChildrenAlone();
}

if (folder && isMainThread) prepare();
