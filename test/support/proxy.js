// A TCP relay on loopback, for putting faults and load balancing between two real processes.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** `route()` gives the port for each new connection, or 'hang' or 'refuse'. `cut` ends the open ones. */
export async function startProxy(route, port = 0) {
  const sockets = new Set();
  const track = (socket) => {
    sockets.add(socket);
    return socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy());
  };
  const server = createServer({ noDelay: true }, (client) => {
    const target = route();
    track(client);
    if (target === 'refuse') client.resetAndDestroy();
    else if (target !== 'hang') {
      const upstream = track(connect({ port: target, host: '127.0.0.1', noDelay: true }));
      client.pipe(upstream).pipe(client);
      upstream.on('error', () => client.destroy());
      client.on('close', () => upstream.destroy());
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const cut = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: server.address().port,
    cut,
    stop() {
      server.close();
      cut();
    },
  };
}
