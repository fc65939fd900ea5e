// A reporter for `node --test`, with the failures that its JUnit reporter leaves out.
import { resolve } from "node:path";

export default async function* (events) {
  const parents = [], printed = {}, stderr = {};
  let lastNesting = 0;
  for await (const { type, data } of events) {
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
    if ("exitCode" in error) {
      stderr[data.name] = printed[resolve(data.name)] ?? "";
    } else if (isParent && error.failureType !== "subtestsFailed") {
      const cause = error.cause ?? error;
      const asserted = cause.code === "ERR_ASSERTION";
      parents.push({ name: data.name, message: String(cause.stack ?? cause), asserted });
    }
  }
  yield JSON.stringify({ parents, stderr });
}
