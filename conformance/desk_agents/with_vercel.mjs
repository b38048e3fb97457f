// Vercel's AI SDK, with spans in the GenAI conventions or under its older `ai.*` names.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createOpenAI } from '@ai-sdk/openai';
import { LegacyOpenTelemetry, OpenTelemetry } from '@ai-sdk/otel';
import { NodeSDK } from '@opentelemetry/sdk-node';
import { generateText, registerTelemetry, stepCountIs, tool } from 'ai';
import { z } from 'zod';

const { MODEL_URL, LOGS, RECIPES, STORIES } = process.env;
const orders = {
  'A-17': { item: 'Lampe “Grün”', paid: 18.5, gift: false, coupon: null },
  'B-52': { item: 'sofa', paid: 640, gift: true, coupon: 'SPRING' },
};
const define = (fields, execute) => tool({ inputSchema: z.object(fields), execute });
const tools = {
  find_order: define({ order: z.string() }, ({ order }) => orders[order]),
  list_reasons: define({}, () => ['damaged', 'late']),
  refund: define({ order: z.string(), amount: z.number(), reasons: z.array(z.string()) }, ({ order, amount }) => {
    if (amount > orders[order].paid) throw new Error('that is more than was paid');
    return { refunded: amount };
  }),
  notify: define({ text: z.string() }, () => 'Sent.'),
};

const sdk = new NodeSDK({ autoDetectResources: false }); // it takes its exporter from the environment
sdk.start();
registerTelemetry(process.argv[2] === 'legacy' ? new LegacyOpenTelemetry() : new OpenTelemetry());

// The recipe runs as docs/formats.md prints it.
const recipe = readFileSync(RECIPES, 'utf8').match(/```js\n(.*?)```/s)[1];
const AsyncFunction = (async () => {}).constructor;
const follow = (names) => new AsyncFunction(...Object.keys(names), recipe)(...Object.values(names));
const instructions = 'You work at a refund desk. Never refund more than was paid.';

for (const story of STORIES.split(' ')) {
  try {
    await follow({
      generateText: (options) => generateText({ instructions, ...options }),
      writeFileSync,
      model: createOpenAI({ baseURL: MODEL_URL, apiKey: 'none' }).chat('scripted'),
      messages: [{ role: 'user', content: story }],
      tools,
      stopWhen: stepCountIs(20),
    });
    copyFileSync('run.json', `${LOGS}/${story}/vercel.messages.json`);
  } catch (error) {
    if (!error.message.includes('expired')) throw error;
  }
}
await sdk.shutdown();
