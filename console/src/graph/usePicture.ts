/** Measure a scene's cards and lay them out. */
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";

import { answer, api, type Schemas } from "../api/client";
import { extend } from "../layouts/extend";
import { type Arrangement, keyOf } from "../layouts/geometry";
import type { LayoutName } from "./controls";
import { commonWidth, FONT, type Shape, shapeOf } from "./measure";
import type { Card, Scene } from "./types";

export interface Picture extends Arrangement {
  scene: Scene;
  layout: LayoutName;
  shapes: Map<string, Shape>;
  /** The layout of round 0. While it is the same, no card has moved. */
  first: Arrangement;
}

export interface Arranging {
  layout?: LayoutName;
  /** In layers, the focus shows its columns in any case. */
  withColumns?: boolean;
  /** A layer for every card, such as its wave. It must keep its identity between renders. */
  layers?: Map<string, number>;
}

type Order = Required<Schemas["LayoutOrder"]>;

// Room for the buttons at a card's sides, where a layout has no gaps between layers.
const MARGIN = { width: 72, height: 20 };

/** Until a new picture is ready, it gives the one before. */
export function usePicture(
  scene: Scene,
  { layout = "layered", withColumns = false, layers }: Arranging,
) {
  const hasFont = useQuery({
    queryKey: ["font"],
    queryFn: () => document.fonts.load(FONT.title).then(Boolean, () => true),
    staleTime: Infinity,
    gcTime: Infinity,
  }).isSuccess;

  const measured = useMemo(() => {
    if (!hasFont) return undefined;
    const isOpen = (card: Card) => withColumns || (card.id === scene.focus && layout === "layered");
    const cards = scene.cards.filter((card) => !card.round);
    const width = commonWidth(cards, isOpen);
    const shapes = new Map(
      scene.cards.map((card) => [card.id, shapeOf(card, width, isOpen(card))]),
    );
    const ids = new Set(cards.map(({ id }) => id));
    const order = {
      boxes: cards.map(({ id }) => ({
        id,
        width,
        height: shapes.get(id)!.height,
        layer: layers?.get(id),
      })),
      links: scene.links
        .filter(({ source, target }) => ids.has(source) && ids.has(target))
        .map(({ source, target }) => ({ source, target })),
    };
    return { shapes, order, key: JSON.stringify(order) };
  }, [hasFont, scene, layout, withColumns, layers]);

  const {
    data: first,
    error,
    refetch,
  } = useQuery({
    queryKey: ["layout", layout, scene.focus, measured?.key],
    queryFn: () =>
      layout === "layered"
        ? inLayers(measured!.order)
        : freely(layout, measured!.order, scene.focus),
    enabled: measured !== undefined,
    staleTime: Infinity,
  });

  const fresh = useMemo((): Picture | undefined => {
    if (!measured || !first) return undefined;
    const { shapes } = measured;
    const newcomers = scene.cards
      .filter((card) => card.round)
      .map((card) => ({ ...card, ...shapes.get(card.id)! }));
    return {
      scene,
      layout,
      shapes,
      first,
      ...extend(first, newcomers, scene.links, layout === "layered"),
    };
  }, [scene, layout, measured, first]);

  const [picture, keep] = useState(fresh);
  if (fresh && fresh !== picture) keep(fresh);
  return { picture, isFresh: fresh !== undefined, error, refetch };
}

async function inLayers(order: Order): Promise<Arrangement> {
  const { places, routes } = await answer(api.POST("/api/console/layout", { body: order }));
  const placed = new Map(places.map((place) => [place.id, place]));
  const boxes = new Map(
    order.boxes.map(({ id, width, height }) => {
      const { x, y } = placed.get(id)!;
      return [id, { x: Math.round(x), y: Math.round(y), width, height }];
    }),
  );
  const ways = new Map(
    routes.map((route) => [
      keyOf(route),
      route.points.slice(1, -1).map(([x = 0, y = 0]) => ({ x, y })),
    ]),
  );
  return { boxes, ways };
}

async function freely(
  layout: "force" | "radial",
  order: Order,
  focus: string | null,
): Promise<Arrangement> {
  const numbers = new Map(order.boxes.map(({ id }, at) => [id, at]));
  const sizes = order.boxes.map(({ width, height }) => ({
    width: width + MARGIN.width,
    height: height + MARGIN.height,
  }));
  const links = order.links.map(({ source, target }): [number, number] => [
    numbers.get(source)!,
    numbers.get(target)!,
  ]);
  const centres =
    layout === "force"
      ? (await import("../layouts/force")).force(sizes, links)
      : (await import("../layouts/radial")).radial(sizes, links, numbers.get(focus ?? ""));
  const boxes = new Map(
    order.boxes.map(({ id, width, height }, at) => {
      const { x, y } = centres[at]!;
      return [id, { x: Math.round(x - width / 2), y: Math.round(y - height / 2), width, height }];
    }),
  );
  return { boxes, ways: new Map() };
}
