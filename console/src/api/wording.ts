/** Say in the console's terms what the server says in the command line's. */

// Only whole phrases of Lineal's own, since a message may quote a name or another program.
const PHRASES: [RegExp, string][] = [
  [/(plan again with|right:) --allow-empty (.+)/g, "$1 $2 under “May be empty”"],
  [/plan again with --skip-check (.+)/g, "plan again with $1 under “Skip checks”"],
  [/^--skip-check names it/g, "it is under “Skip checks”"],
  [/--keep is for history/g, "“Keep history” is for history"],
  [/--keep (.+?)\); /g, "$1 under “Keep history”); "],
  [/\(--snapshot (\S+) uses one/g, "(choosing snapshot $1 uses one"],
  [/chosen with (--snapshot ID|"snapshot")/g, "chosen under “Snapshots”"],
  [/; see --max-faults\./g, "; “Most faults” sets how many."],
  [/For speed: --sample (\d+)/g, "For speed, set “Sample” to $1."],
  [/(Plan again|choose another|Make a new plan) with `lineal \w+`/g, "$1"],
  [/`lineal undo \w+` does that/g, "“Undo” does that"],
  [/`lineal recover ASSET` rebuilds/g, "A recovery rebuilds"],
  [/`lineal (plans|runs|snapshots)` lists them/g, "The Recovery page lists them"],
  [/; `lineal runs` shows how it ends/g, ""],
  [/See `lineal verify \w+`/g, "See “Evidence”"],
  [/`lineal show ASSET` lists/g, "An asset's page lists"],
  [/GET \/api\/v1\/assets lists/g, "The Assets page lists"],
  [/Send events, or POST \/api\/v1\/scan/g, "Run `lineal scan` in your project"],
  [/with "target" in POST \/api\/v1\/scan/g, "with `lineal scan --target NAME`"],
  [/another "target"/g, "another “dbt target”"],
  [/Read it with `lineal plans \w+`, then `lineal approve \w+`/g, "It is approved on its page"],
  [/ An admin runs `lineal token create`\./g, ""],
  [/Send Authorization: Bearer TOKEN, or sign in at \/sign-in/g, "Sign in"],
  [/Reset it first: `lineal demo --reset`/g, "Reset it first"],
];

export function inBrowser(text: string): string {
  return PHRASES.reduce((said, [phrase, instead]) => said.replace(phrase, instead), text);
}
