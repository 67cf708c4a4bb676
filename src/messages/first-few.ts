const SHOWN = 3;

/** Keeps the few items that a message names, in the order of their keys, whatever order they come in. */
export class FirstFew<T> {
  private readonly kept: { key: string; item: T }[] = [];
  more = false;

  /** Of two items with one key the first stays, unless the second `replaces` it. */
  add(key: string, item: T, replaces = false): void {
    const same = this.kept.find((entry) => entry.key === key);
    if (same) {
      if (replaces) same.item = item;
      return;
    }
    const index = this.kept.findIndex((entry) => entry.key > key);
    this.kept.splice(index < 0 ? this.kept.length : index, 0, { key, item });
    if (this.kept.length > SHOWN) {
      this.kept.pop();
      this.more = true;
    }
  }

  get items(): T[] {
    return this.kept.map(({ item }) => item);
  }
}
