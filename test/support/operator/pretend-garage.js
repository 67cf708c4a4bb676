// The few admin calls that the demo needs, for a machine that cannot get Garage.
import { idOf } from '../objects.js';

export class PretendGarage {
  token = 'pretend';
  #objects = new Map();

  async admin(endpoint, body) {
    const id = body ? idOf(body.globalAlias) : endpoint.split('=')[1];
    if (endpoint === 'CreateBucket') this.#objects.set(id, new Map());
    const objects = [...this.#objects.get(id).values()];
    if (endpoint.startsWith('DeleteBucket') && objects.length > 0) {
      throw Object.assign(new Error('not empty'), { code: 'BucketNotEmpty' });
    }
    return { id, objects: objects.length, bytes: objects.join('').length };
  }

  async s3(id) {
    const objects = this.#objects.get(id);
    return { put: (name, text) => objects.set(name, text), get: (name) => objects.get(name) };
  }

  stop() {}
}
