export default { listener: { feeds: { lab: { port: 2575, from: ['10.20.0.0/24'], plaintext: true } } } };
