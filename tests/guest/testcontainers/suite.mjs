// Two tests that use Testcontainers, of which one leaves its container.
import { existsSync } from "node:fs";

import { GenericContainer } from "testcontainers";

async function test(name, body) {
  existsSync(`/dev/null/leakwatch/1/begin/${name}`);
  await body();
  existsSync(`/dev/null/leakwatch/1/end/${name}`);
}

const start = (name) =>
  new GenericContainer("tiny")
    .withName(name)
    .withEnvironment({ PASSWORD: "hunter2" })
    .withCommand(["sleep", "999"])
    .start();

await test("stops_it", async () => (await start("tidy")).stop());
await test("leaves_it", () => start("forgotten"));
process.exit(0);
