import { Page } from "../ui/Page";

export default function PlanPage({ id }: { id: string }) {
  return <Page title="PlanPage">{id}</Page>;
}
