import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../src/lineal/server/static",
    emptyOutDir: true,
    // /assets/ID is an asset's page.
    assetsDir: "static",
    // The Content-Security-Policy allows no font in a data: URL.
    assetsInlineLimit: 0,
    license: { fileName: "static/licenses.md" },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    // Libraries mark files with "use client", which means nothing in a browser.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  worker: { format: "es" },
  server: { proxy: { "/api": { target: "http://127.0.0.1:5463", changeOrigin: false } } },
});
