FROM node:24-slim AS build
WORKDIR /build
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts
COPY src ./src
RUN npm run build

FROM node:24-slim AS dependencies
WORKDIR /dependencies
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --omit=dev

FROM node:24-slim
WORKDIR /app
COPY package.json ./
COPY --from=dependencies /dependencies/node_modules ./node_modules
COPY --from=build /build/dist ./dist
ENV NODE_ENV=production
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
EXPOSE 8443 8080
# The server keeps its young generation at the size that it starts with: see docs/performance.md.
ENTRYPOINT ["node", "--min-semi-space-size=8", "/app/dist/cli/main.js"]
CMD ["serve"]
