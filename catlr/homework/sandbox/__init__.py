"""Python in WebAssembly, which runs a submission in Deno or in a browser."""
