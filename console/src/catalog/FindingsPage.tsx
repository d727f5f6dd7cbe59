import { Page } from "../ui/Page";

export default function FindingsPage() {
  return <Page title="FindingsPage">{null}</Page>;
}
