// jest-junit writes a todo, and a `test.failing` that fails, as a pass. This adds a property.
module.exports = ({ status, failing }) => ({
  "hardgate.status": status === "todo" || (failing && status === "passed") ? "todo" : "",
});
