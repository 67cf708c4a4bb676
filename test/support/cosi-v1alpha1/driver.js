// A COSI driver that keeps its buckets in real Garage. As with most drivers, a bucket's ID is its name.

/** A refusal by the driver, which the sidecar reports in an Event. */
export class DriverError extends Error {}

const unlessMissing = (error) => {
  if (error.status !== 404) throw error;
};

export class Driver {
  /** The drivers share one Garage here, but in a real cluster each knows only its own accounts. */
  #granted = new Set();

  constructor(garage, { purges }) {
    Object.assign(this, { garage, purges });
  }

  /** Garage's own ID for the bucket. Undefined if there is no such bucket. */
  async find(bucketID) {
    const info = await this.garage.admin(`GetBucketInfo?globalAlias=${bucketID}`).catch(unlessMissing);
    return info?.id;
  }

  async createBucket(name) {
    if (!(await this.find(name))) await this.garage.admin('CreateBucket', { globalAlias: name });
    return name;
  }

  async deleteBucket(bucketID) {
    const id = bucketID && (await this.find(bucketID));
    if (!id) return;
    if (this.purges) {
      const s3 = await this.garage.s3(id);
      for (const name of await s3.names()) await s3.remove(name);
    }
    await this.garage.admin(`DeleteBucket?id=${id}`).catch((error) => {
      if (error.code !== 'BucketNotEmpty') throw error;
      throw new DriverError('rpc error: code = FailedPrecondition desc = bucket is not empty');
    });
  }

  async grant(bucketID, name) {
    const id = await this.find(bucketID);
    if (!id) throw new DriverError('rpc error: code = NotFound desc = no such bucket');
    const key = await this.garage.admin('CreateKey', { name });
    await this.garage.allow(id, key.accessKeyId);
    this.#granted.add(key.accessKeyId);
    return key;
  }

  async revoke(accountID) {
    if (this.#granted.has(accountID))
      await this.garage.admin(`DeleteKey?id=${accountID}`).catch(unlessMissing);
  }
}
