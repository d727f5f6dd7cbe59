/** A run's evidence, over its page: whether it is intact, its report and its files. */
import { useQuery } from "@tanstack/react-query";
import { ExternalLink, FileX2 } from "lucide-react";

import { answer, api, Problem, type Schemas } from "../api/client";
import { setParams, useParams } from "../shell/address";
import { LinkButton } from "../ui/Button";
import { Code } from "../ui/Code";
import { Dialog } from "../ui/Dialog";
import { Select } from "../ui/fields";
import { Empty, Loaded, Notice } from "../ui/states";
import { Status } from "../ui/Status";
import { Warnings } from "./remarks";

const REPORT = "report.html";
// A larger file would hold up the page.
const MOST_BYTES = 400_000;

export function Evidence({ run }: { run: string }) {
  if (!useParams().has("evidence")) return null;
  return (
    <Dialog
      title={`Evidence of run ${run}`}
      isWide
      onClose={() => setParams({ evidence: null, file: null })}
    >
      <Sealed run={run} />
    </Dialog>
  );
}

function Sealed({ run }: { run: string }) {
  const wanted = useParams().get("evidence");
  const query = useQuery({
    queryKey: ["work", "evidence", run],
    queryFn: () => {
      const params = { path: { run } };
      return Promise.all([
        answer(api.GET("/api/console/runs/{run}/evidence", { params })),
        answer(api.GET("/api/v1/runs/{run}/verify", { params })),
      ]);
    },
    // An earlier verdict says nothing of the files as they are now.
    gcTime: 0,
  });
  return (
    <Loaded query={query} label="Verifying">
      {([{ folders }, { intact, problems }]) => {
        const folder = folders.find(({ number }) => number === wanted) ?? folders.at(-1);
        if (!folder) {
          return (
            <Empty icon={FileX2} title="No evidence was sealed">
              The run is under way, or was killed.
            </Empty>
          );
        }
        return (
          <>
            <p className="row">
              <Status value={intact ? "intact" : "altered"} />
              {intact
                ? "Every file has the hash that it was sealed with."
                : "It is not as it was sealed."}
            </p>
            <Warnings warnings={problems} tone="bad" />
            <Files run={run} folder={folder} numbers={folders.map(({ number }) => number)} />
          </>
        );
      }}
    </Loaded>
  );
}

function Files({
  run,
  folder: { folder, number, files },
  numbers,
}: {
  run: string;
  folder: Schemas["EvidenceFolder"];
  numbers: string[];
}) {
  const names = Object.keys(files).filter((name) => name !== REPORT);
  const name =
    [useParams().get("file"), "report.txt"].find((one) => one && names.includes(one)) ?? names[0];
  const url = (name: string) =>
    `/api/console/runs/${run}/evidence/${number}/${name.split("/").map(encodeURIComponent).join("/")}`;
  const choose = (changes: Record<string, string>) => setParams(changes, { replace: true });
  return (
    <>
      <div className="row">
        {numbers.length > 1 && (
          <Select
            label="Invocation"
            value={number}
            options={numbers.map((one) => [one, one])}
            onChange={(evidence) => choose({ evidence })}
          />
        )}
        {name && (
          <Select
            label="File"
            value={name}
            options={names.map((one) => [one, one])}
            onChange={(file) => choose({ file })}
          />
        )}
        {REPORT in files && (
          <LinkButton icon={ExternalLink} href={url(REPORT)} target="_blank" rel="noreferrer">
            Open the report
          </LinkButton>
        )}
      </div>
      {name &&
        (files[name]! > MOST_BYTES ? (
          <Notice>
            It is too large to show here.{" "}
            <a href={url(name)} target="_blank" rel="noreferrer">
              Open {name}
            </a>
          </Notice>
        ) : (
          <File url={url(name)} name={name} />
        ))}
      <p className="muted name">
        In the workspace: <code>{folder}</code>
      </p>
    </>
  );
}

function File({ url, name }: { url: string; name: string }) {
  const query = useQuery({
    queryKey: ["work", "file", url],
    queryFn: async () => {
      const response = await fetch(url);
      if (!response.ok) throw new Problem(`${name} cannot be read.`, "", response.status);
      return response.text();
    },
    gcTime: 0,
  });
  return (
    <div className="evidence-file">
      <Loaded query={query}>
        {(text) => (
          <Code text={text} language={name.endsWith(".json") ? "json" : "text"} label={name} />
        )}
      </Loaded>
    </div>
  );
}
