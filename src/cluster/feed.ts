// The requests that keep a copy of one resource: how far it has got, a list, and a watch.
import { textAt, type Json } from '../model/json.js';
import { hasStatus, type KubeApi } from './api.js';
import { parseRevision, readEvents, readList, wentBackwards } from './streams.js';

export interface Selection {
  /** Only the object of this name, which RBAC can grant by itself. */
  name?: string;
  labelSelector?: string;
  metadataOnly?: boolean;
  /** The paths span every namespace. */
  allNamespaces?: boolean;
}

/** Where the objects go. */
export interface Store {
  /** Begins a fresh list. Nothing may be dropped before `commit`, because the list may be cut short. */
  replace(wasRolledBack: boolean): { add(object: Json): void; commit(): void };
  put(object: Json): void;
  remove(object: Json): void;
}

/** How long the API server gets to begin an answer that costs it nothing. */
export const ANSWER_MS = 3000;
// Doubles each time that a list stalls, so that a very large one gets through in the end.
const FIRST_LIST_STALL_MS = 5000;
const LONGEST_LIST_STALL_MS = 80_000;

const revisionIn = (object: Json): number => parseRevision(textAt(object, 'metadata', 'resourceVersion'));

export class Feed {
  /** The resourceVersion that the store has reached. Undefined when it takes a list to go on. */
  position: number | undefined;
  /** The resourceVersion has gone backwards since the last list. */
  private wasRolledBack = false;
  private request: AbortController | undefined;
  private listStallMs = FIRST_LIST_STALL_MS;

  constructor(
    private readonly api: KubeApi,
    private readonly selection: Selection,
    private readonly store: Store,
  ) {}

  /** The resourceVersion that the API server's cache of the resource has reached. Watches follow that cache. */
  latest(path: string, timeoutMs: number): Promise<number> {
    return this.revisionAt(path, '0', timeoutMs);
  }

  /**
   * The resourceVersion of the last write to anything in the cluster. It costs etcd one read of a missing key.
   * Fails if that is lower than the store's or than `seen`, and it then takes a list to go on.
   */
  async latestWrite(path: string, seen: number, timeoutMs: number): Promise<number> {
    const narrow = this.selection.allNamespaces ? path.replace(/[^/]+$/, 'namespaces/default/$&') : path;
    const least = Math.max(seen, this.position ?? 0);
    const written = await this.revisionAt(narrow, undefined, timeoutMs);
    if (written >= least) return written;
    this.position = undefined;
    this.wasRolledBack = true;
    throw wentBackwards();
  }

  private async revisionAt(
    path: string,
    resourceVersion: string | undefined,
    timeoutMs: number,
  ): Promise<number> {
    const signal = AbortSignal.timeout(timeoutMs);
    // No object can have that name.
    const query = { resourceVersion, fieldSelector: `metadata.name=${this.selection.name ?? '-'}` };
    try {
      return revisionIn((await this.api.call('GET', path, { query, signal, metadataOnly: true })).body);
    } catch (error) {
      if (signal.aborted) this.api.dropIdleConnections();
      throw error;
    }
  }

  /** From the API server's cache, and unpaged: that costs it a tenth, and no compaction can spoil it. */
  async list(path: string): Promise<void> {
    this.close();
    this.position = undefined;
    const request = (this.request = new AbortController());
    const stall = setTimeout(() => {
      this.listStallMs = Math.min(2 * this.listStallMs, LONGEST_LIST_STALL_MS);
      request.abort();
      this.api.dropIdleConnections();
    }, this.listStallMs);
    const began = performance.now();
    try {
      const fresh = this.store.replace(this.wasRolledBack);
      const body = await this.get(path, { resourceVersion: '0' }, request.signal);
      const version = await readList(body, (object) => {
        stall.refresh();
        fresh.add(object);
      });
      const revision = parseRevision(version);
      fresh.commit();
      this.position = revision;
      this.wasRolledBack = false;
      // Patience that an outage taught would only delay the recovery from the next.
      const needed = Math.max(FIRST_LIST_STALL_MS, 2 * (performance.now() - began));
      this.listStallMs = Math.min(this.listStallMs, needed);
    } finally {
      clearTimeout(stall);
    }
  }

  /** The resource is not served, and so has no objects. */
  empty(): void {
    this.close();
    this.position = undefined;
    this.store.replace(this.wasRolledBack).commit();
  }

  /**
   * Resolves once the API server has accepted the watch. Only then is the one before it closed, because a busy
   * server may serve an old watch and refuse a new one. `ended` is not called for a watch that was closed here.
   */
  async watch(path: string, seconds: number, ended: (error?: unknown) => void): Promise<void> {
    const request = new AbortController();
    const query = {
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: String(this.position),
      timeoutSeconds: String(seconds),
    };
    const giveUp = (): void => {
      request.abort();
      this.api.dropIdleConnections();
    };
    const unanswered = setTimeout(giveUp, ANSWER_MS).unref();
    const body = await this.get(path, query, request.signal)
      .catch((error: unknown) => this.noteExpiry(error))
      .finally(() => clearTimeout(unanswered));
    this.close();
    this.request = request;
    // The API server ends every watch on time, so one that outlasts it has gone silent.
    const silent = setTimeout(giveUp, seconds * 1000 + ANSWER_MS).unref();
    const finish = (error?: unknown): void => {
      clearTimeout(silent);
      if (this.request === request) ended(error);
    };
    readEvents(body, (type, object) => this.request === request && this.apply(type, object))
      .catch((error: unknown) => this.noteExpiry(error))
      .then(() => finish(), finish);
  }

  close(): void {
    this.request?.abort();
    this.request = undefined;
  }

  private apply(type: string, object: Json): void {
    const revision = revisionIn(object);
    // The watch before this one may have brought it already.
    if (this.position === undefined || revision < this.position) return;
    if (type === 'DELETED') this.store.remove(object);
    else if (type !== 'BOOKMARK') this.store.put(object);
    this.position = revision;
  }

  private noteExpiry(error: unknown): never {
    if (hasStatus(error, 410)) this.position = undefined;
    throw error;
  }

  private get(
    path: string,
    query: Record<string, string>,
    signal: AbortSignal,
  ): Promise<AsyncIterable<Buffer>> {
    const { name, labelSelector, metadataOnly } = this.selection;
    const fieldSelector = name && `metadata.name=${name}`;
    return this.api.stream(path, { query: { ...query, fieldSelector, labelSelector }, metadataOnly, signal });
  }
}
