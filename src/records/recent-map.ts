/** Forgets its oldest entry once it is full. */
export class RecentMap<Value> extends Map<string, Value> {
  constructor(private readonly limit: number) {
    super();
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    const [oldest] = this.keys();
    if (oldest !== undefined && this.size >= this.limit) this.delete(oldest);
    return super.set(key, value);
  }
}
