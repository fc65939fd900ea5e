// jest-junit writes a todo as a pass. This adds each test's status as a property.
module.exports = (test) => ({ "hardgate.status": test.status === "todo" ? "todo" : "" });
