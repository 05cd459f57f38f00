// Writes and reads back keys of each tag in turn through ioredis's cluster client, and prints a line for each.
const { Cluster } = require('ioredis');

async function main() {
  const cluster = new Cluster([{ host: '127.0.0.1', port: Number(process.env.PORT) }]);
  cluster.on('error', () => {}); // a command that suffers from it fails
  const tags = process.env.TAGS.split(' ');
  for (let i = 0; ; i++) {
    const key = `{${tags[i % tags.length]}}ioredis:${i}`;
    try {
      await cluster.set(key, key);
      console.log('acked', key);
      if ((await cluster.get(key)) !== key) console.log('lost', key);
    } catch (error) {
      console.log('failed', key, error.message);
    }
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}

main();
