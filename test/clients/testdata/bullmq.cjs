// Adds jobs, works them off, and prints a line for each that completes.
const { Queue, QueueEvents, Worker, FlowProducer } = require('bullmq');

async function main() {
  const connection = { host: '127.0.0.1', port: Number(process.env.PORT) };
  const queue = new Queue('jobs', { connection });
  const events = new QueueEvents('jobs', { connection });
  const flows = new FlowProducer({ connection });
  await events.waitUntilReady();

  const worker = new Worker('jobs', async (job) => {
    if (job.name === 'flaky' && job.attemptsMade < 2) throw new Error('not yet');
    const early = Date.now() < job.timestamp + (job.opts.delay ?? 0);
    const children = Object.values(await job.getChildrenValues()).length;
    return `${job.name} attempt=${job.attemptsMade + 1} early=${early}` + (children ? ` children=${children}` : '');
  }, { connection, concurrency: 4 });
  worker.on('error', fail);

  const jobs = [
    await queue.add('plain', { text: 'é\u0000' }),
    await queue.add('delayed', {}, { delay: 500 }),
    await queue.add('flaky', {}, { attempts: 3, backoff: { type: 'exponential', delay: 50 } }),
    await queue.add('urgent', {}, { priority: 1 }),
    (await flows.add({ name: 'parent', queueName: 'jobs', children: ['a', 'b'].map((name) => ({ name, queueName: 'jobs' })) })).job,
  ];
  for (const job of jobs) console.log('done', await job.waitUntilFinished(events));
  console.log('done', JSON.stringify(await queue.getJobCounts('completed', 'failed')));
  await Promise.all([worker, events, flows, queue].map((part) => part.close()));
}

function fail(error) {
  console.error(error);
  process.exit(1);
}

main().catch(fail);
