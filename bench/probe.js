// Preloaded into each measured server, so that the benchmark can ask for its CPU time and memory on any system.
process.on('message', () => {
  const { user, system } = process.cpuUsage();
  process.send({
    cpuMs: (user + system) / 1000,
    residentMb: process.memoryUsage.rss() / 2 ** 20,
    peakMb: process.resourceUsage().maxRSS / 1024,
  });
});
process.channel.unref();
