// A reporter for `node --test`, with the failures and the output that its JUnit reporter leaves out.
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

const LATE = /^\w+: (?:Test "(.*?)"|A resource).* generated asynchronous activity after the test ended/s;
const UNCOVERED = /^Error: [\d.]+% \w+ coverage does not meet threshold/;

// The test files that were killed or called `process.exit`, as the preloaded script marks them.
function endedEarly() {
  const folder = process.env.HARDGATE_RUNNER_EVENTS;
  const marks = folder ? readdirSync(folder).filter((name) => name.startsWith(`${process.pid}-`)) : [];
  return marks.map((name) => readFileSync(join(folder, name), "utf8"));
}

export default async function* (events) {
  const parents = [], outside = [], expected = [], late = new Map(), printed = {}, unloaded = {};
  const names = [], waiting = {}, silent = new Set(), failed = new Set();
  let lastNesting = 0, output = "";
  for await (const { type, data } of events) {
    if (type === "test:stdout" || type === "test:stderr") output += data.message;
    const file = resolve(data.file ?? "");
    if (type === "test:stderr") printed[file] = (printed[file] ?? "") + data.message;
    const afterEnd = type === "test:diagnostic" && LATE.exec(data.message);
    if (afterEnd) late.set(afterEnd[1] ? `after ${afterEnd[1]}` : "after the tests", data.message);
    if (type === "test:diagnostic" && UNCOVERED.test(data.message)) outside.push(data.message);
    const isFile = resolve(data.name ?? "") === file;
    if (type === "test:enqueue" && !isFile) waiting[file] = (waiting[file] ?? 0) + 1;
    if (type === "test:start") names[data.nesting] = data.name;
    if (type !== "test:pass" && type !== "test:fail") continue;
    if (isFile) (type === "test:pass" ? silent : failed).add(file);
    else waiting[file] = (waiting[file] ?? 0) - 1;
    if (type === "test:pass" && data.expectFailure) expected.push([data.file, ...names.slice(0, data.nesting), data.name]);
    // A parent ends right after its last child.
    const isParent = lastNesting > data.nesting;
    lastNesting = data.nesting;
    const error = data.details?.error;
    if (!error || data.todo) continue;
    const cause = error.cause ?? error;
    const message = String(cause.stack ?? cause);
    if ("exitCode" in error) {
      unloaded[data.name] = printed[resolve(data.name)] ?? "";
    } else if (!isParent && data.details.type === "suite") {
      // A `describe` that threw before it had listed a test.
      if (error.failureType === "testCodeFailure") unloaded[data.name] = message;
    } else if (isParent && error.failureType !== "subtestsFailed") {
      parents.push({ name: data.name, message, asserted: cause.code === "ERR_ASSERTION" });
    }
  }
  // A file may have all of its tests defined in other files.
  const lostTests = (file) => (waiting[file] ?? Math.max(...Object.values(waiting))) > 0;
  const unfinished = endedEarly().filter((file) => !failed.has(file) && (silent.has(file) || lostTests(file)));
  const hooks = [...late].map(([name, message]) => ({ name, message }));
  yield JSON.stringify({ parents, hooks, outside, expected, unloaded, unfinished, printed: output });
}
