// W1 on BullMQ, with Redis syncing each write. Caller, Redis and worker are three processes.
// Usage: node w1_bullmq.mjs WORK REDIS_PORT worker | CALLERS SECONDS. A caller prints one line of JSON.
import assert from "node:assert";
import { createRequire } from "node:module";
import path from "node:path";

const [work, port, role, seconds] = process.argv.slice(2);
const { Queue, QueueEvents, Worker } = createRequire(path.join(work, "package.json"))("bullmq");
const options = { connection: { host: "127.0.0.1", port: Number(port) } };
const clean = (rows) => rows.map((row) => row.map((field) => field.trim().toUpperCase()));

if (role === "worker") {
  new Worker("jobs", async (job) => clean(job.data), { ...options, concurrency: 64 });
} else {
  const rows = Array.from({ length: 10 }, (_, i) => [`  part-000${i} `, ` res 10k ohm 1% 0603 smd lot ${i}  `, " acme corp "]);
  const expected = JSON.stringify(clean(rows));
  const queue = new Queue("jobs", options).setMaxListeners(0);
  const events = new QueueEvents("jobs", options);
  await events.waitUntilReady();

  const drive = async (callers, milliseconds) => {
    const times = [];
    const begin = performance.now();
    const caller = async () => {
      while (performance.now() - begin < milliseconds) {
        const sent = performance.now();
        const result = await (await queue.add("clean", rows)).waitUntilFinished(events, 30_000);
        times.push(performance.now() - sent);
        assert.equal(JSON.stringify(result), expected);
      }
    };
    await Promise.all(Array.from({ length: callers }, caller));
    const jobs_per_s = (times.length / (performance.now() - begin)) * 1e3;
    times.sort((a, b) => a - b);
    const at = (share) => times[Math.floor(times.length * share)];
    return { n: times.length, p50_ms: at(0.5), p99_ms: at(0.99), jobs_per_s };
  };
  await drive(16, 2000); // lets the JIT compiler warm up
  console.log(JSON.stringify(await drive(Number(role), seconds * 1e3)));
  process.exit();
}
