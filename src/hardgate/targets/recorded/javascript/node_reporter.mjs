// A reporter for `node --test`, with the failures and the output that its JUnit reporter leaves out.
import { resolve } from "node:path";

export default async function* (events) {
  const parents = [], printed = {}, unloaded = {};
  let lastNesting = 0, output = "";
  for await (const { type, data } of events) {
    if (type === "test:stdout" || type === "test:stderr") output += data.message;
    if (type === "test:stderr") {
      const file = resolve(data.file ?? "");
      printed[file] = (printed[file] ?? "") + data.message;
    }
    if (type !== "test:pass" && type !== "test:fail") continue;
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
  yield JSON.stringify({ parents, unloaded, printed: output });
}
