#!/usr/bin/env node
import module from 'node:module';
import { installDependencies, isInstalledPackage, isNodeNewEnough, runNode } from './toolchain.js';

installDependencies();
if (isNodeNewEnough) {
  // The channel closes when an older Node that launched us is killed outright.
  process.on('disconnect', () => process.kill(process.pid, 'SIGTERM'));
  process.channel?.unref();
  module.enableCompileCache();
  // Node strips types everywhere but under node_modules.
  await import(isInstalledPackage ? '../dist/lib/tools/cli/main.js' : '../lib/tools/cli/main.ts');
} else {
  runNode(process.argv.slice(1), [0, 1, 2, 'ipc']);
}
