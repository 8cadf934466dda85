// The JavaScript that asked for each descriptor. The kernel sees only libuv opening it, often on another thread.
"use strict";
const dgram = require("dgram");
const EventEmitter = require("events");
const fs = require("fs");
const { syncBuiltinESMExports } = require("module");
const net = require("net");
const { resolve } = require("path");
const { send } = require("./marker.cjs");
const running = require("./running.cjs");
const stacks = require("./stacks.cjs");

/** @typedef {import("./stacks.cjs").Trace} Trace */
/** @typedef {{ owner: WeakRef<any>, trace: Trace, test: string }} Opened */

const { readdirSync, readlinkSync, readSync } = fs;
const OWNERS = [net.Socket, net.Server, dgram.Socket, fs.ReadStream, fs.WriteStream];
const MAX_TRACKED = 2000;
const MAX_RECENT = 32;

/** @type {Opened[]} streams, sockets and servers that running tests made */
let owners = [];
/** @type {Opened[]} the last of those that ended tests made */
let recent = [];
/** @type {Set<Opened>} Node closes a FileHandle that is collected */
const fileHandles = new Set();
/** @type {Map<number, { path: string, trace: Trace }>} */
const openedSync = new Map();
/** @type {Map<string, Trace>} by path: only the callback learns the descriptor, and wrapping it would show */
const openedAsync = new Map();
/** @type {Map<number, string>} what was open when it was last listed */
let known = new Map();
/** @type {WeakMap<object, Trace>} */
const servers = new WeakMap();

function openDescriptors() {
  /** @type {Map<number, string>} */
  const targets = new Map();
  for (const fd of attempt(() => readdirSync("/proc/self/fd")) ?? []) {
    const target = attempt(() => readlinkSync(`/proc/self/fd/${fd}`));
    if (target) targets.set(Number(fd), target);
  }
  return targets;
}

/** @template T @param {() => T} action */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** @param {any} owner @returns {unknown} */
function descriptorOf(owner) {
  if (!(owner instanceof dgram.Socket)) return owner._handle?.fd ?? owner.fd;
  const state = Object.getOwnPropertySymbols(owner).find(({ description }) => description === "state symbol");
  return state && Reflect.get(owner, state).handle?.fd;
}

/** @param {any} emitter */
function track(emitter) {
  if (running.names.size === 0 || owners.length >= MAX_TRACKED) return;
  const isFileHandle = emitter.constructor?.name === "FileHandle";
  if (!isFileHandle && !OWNERS.some((type) => emitter instanceof type)) return;
  /** @type {Opened} */
  const opened = { owner: new WeakRef(emitter), trace: stacks.capture(), test: running.owner() };
  owners.push(opened);
  if (emitter instanceof net.Server) servers.set(emitter, opened.trace);
  if (isFileHandle && fileHandles.size < MAX_TRACKED) {
    fileHandles.add(opened);
    EventEmitter.prototype.on.call(emitter, "close", forgetter(opened));
  }
}

/** @param {Opened} opened */
const forgetter = (opened) => () => fileHandles.delete(opened);

/** @param {number} fd @param {Trace | undefined} trace */
function describe(fd, trace) {
  const frames = trace ? stacks.framesOf(trace) : [];
  if (frames.length > 0) send(`origin,fd=${fd}`, [""], frames);
  return frames.length > 0;
}

function describeOpenedByPath() {
  const open = openDescriptors();
  for (const [fd, target] of open) {
    const sync = openedSync.get(fd);
    if (sync && attempt(() => fs.realpathSync.native(sync.path)) === target) describe(fd, sync.trace);
    else if (known.get(fd) !== target) describe(fd, openedAsync.get(target));
  }
  known = open;
}

// Names the line behind each descriptor that is still open as a test ends.
exports.afterTest = () => {
  if (openedSync.size + openedAsync.size > 0) describeOpenedByPath();
  for (const { owner, trace } of owners) {
    const alive = owner.deref();
    const fd = alive && attempt(() => descriptorOf(alive));
    // No JavaScript of the suite's runs when a server accepts a connection.
    if (typeof fd === "number" && fd > 2 && !describe(fd, trace)) describe(fd, servers.get(alive.server));
  }
  for (const opened of fileHandles) {
    if (opened.owner.deref()) continue;
    fileHandles.delete(opened);
    send("dropped,type=file", [opened.test, "of a FileHandle"], stacks.framesOf(opened.trace));
  }
  recent = [...recent, ...owners].slice(-MAX_RECENT);
  owners = [];
  openedSync.clear();
  openedAsync.clear();
};

/** @param {any} handle of a socket, which never blocks */
function isAtEnd(handle) {
  const scratch = Buffer.allocUnsafeSlow(1 << 16);
  for (let reads = 0; handle.reading && reads < 16; reads++) if (readSync(handle.fd, scratch) === 0) return true;
  return false;
}

// A socket that either side has ended takes a few turns of the loop to close. A forced exit allows it none.
exports.finishClosing = () => {
  /** @type {any[]} */
  const sockets = recent.map(({ owner }) => owner.deref()).filter((one) => one instanceof net.Socket);
  for (const socket of sockets) attempt(() => socket.writableEnded && socket._handle.close());
  for (const socket of sockets) attempt(() => isAtEnd(socket._handle) && socket._handle.close());
};

// Collecting one of these prints a warning, or throws, so the adapter's own collections must not.
exports.openFileHandles = () => Array.from(fileHandles, ({ owner }) => owner.deref());

exports.countOpen = () => attempt(() => readdirSync("/proc/self/fd").length) ?? 0;

exports.watch = () => {
  // The constructor of every EventEmitter calls this.
  const { init } = /** @type {any} */ (EventEmitter);
  Reflect.set(EventEmitter, "init", function (/** @type {unknown} */ options) {
    // @ts-expect-error: `this` is the new emitter
    const emitter = this;
    init.call(emitter, options);
    track(emitter);
  });
  stacks.observe(fs, "openSync", (fd, [path]) => {
    if (running.names.size > 0) openedSync.set(fd, { path, trace: stacks.capture() });
  });
  stacks.observe(fs, "open", (_, [path]) => {
    if (running.names.size > 0 && typeof path === "string" && openedAsync.size < MAX_TRACKED)
      openedAsync.set(resolve(path), stacks.capture());
  });
  syncBuiltinESMExports();
};
