// Chats with OpenAI's Node client, and prints the replies. Arguments: base URL, token, user.
const OpenAI = require("openai");

async function main([baseURL, apiKey, user]) {
  const { completions } = new OpenAI({ baseURL, apiKey, maxRetries: 0 }).chat;
  const asking = (content) => ({ model: "mock", user, messages: [{ role: "user", content }] });

  const whole = await completions.create(asking("My boat lies in Brest"));
  const tide = { name: "tide", parameters: {}, parse: JSON.parse, function: (a) => `${a.port} 06:00` };
  const runner = completions.runTools({
    ...asking("When is high tide where my boat lies?"),
    stream: true,
    tools: [{ type: "function", function: tide }],
  });
  const looped = await runner.finalContent();
  const command = await completions.stream(asking("!remember I sail")).finalContent();
  console.log(JSON.stringify([whole.choices[0].message.content, looped, command]));
}

main(process.argv.slice(2));
