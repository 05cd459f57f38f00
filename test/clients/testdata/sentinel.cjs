// Writes keys through sentinels, with ioredis or by BullMQ's jobs, and prints a line for each.
const Redis = require('ioredis');
const { Queue, QueueEvents, Worker } = require('bullmq');

const { env } = process;
const connection = {
  sentinels: env.SECRET_SENTINELS.split(',').map((address) => ({ host: address.split(':')[0], port: Number(address.split(':')[1]) })),
  name: env.SECRET_SENTINEL_MASTER,
  username: env.SECRET_USERNAME,
  password: env.SECRET_PASSWORD,
};
const quiet = (emitter) => emitter.on('error', () => {}); // a command that suffers from it fails
const redis = quiet(new Redis(connection));
const set = (key) => redis.set(key, key);

function byJob() {
  const queue = quiet(new Queue('jobs', { connection }));
  const events = quiet(new QueueEvents('jobs', { connection }));
  quiet(new Worker('jobs', (job) => set(job.name), { connection }));
  return async (key) => (await queue.add(key, {})).waitUntilFinished(events, 2000);
}

async function main(name) {
  const write = name === 'bullmq' ? byJob() : set;
  for (let i = 0; ; i++) {
    const key = `{t}${name}:${i}`;
    try {
      await write(key);
      console.log('acked', key);
    } catch (error) {
      console.log('failed', key, error.message);
    }
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

main(process.argv[2]);
