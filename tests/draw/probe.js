/* SPDX-License-Identifier: MIT */
/* Runs before the sample page's own script, uses the page as a reader would, and prints what it saw. */
"use strict";

const errors = [];

addEventListener("error", (event) => errors.push(event.message ?? "a failed load"), true);
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));

function tooltipAt(element, x, y) {
	const box = element.getBoundingClientRect();
	const place = { clientX: box.left + x * box.width, clientY: box.top + y * box.height };
	const tooltip = document.querySelector(".tooltip");

	element.dispatchEvent(new PointerEvent("pointermove", place));
	const text = tooltip.hidden ? "hidden" : tooltip.textContent.replaceAll("\n", " | ");

	element.dispatchEvent(new PointerEvent("pointerleave"));
	return text;
}

addEventListener("load", async () => {
	const [map, threads, series] = document.querySelectorAll(".surface");
	const slider = document.querySelector(".player input");
	const picture = () => document.querySelector(".paths").innerHTML.replaceAll("\n", "");
	const whole = picture();
	const seen = {};

	function slide(position) {
		slider.value = position;
		slider.dispatchEvent(new Event("input"));
	}

	seen.whole = tooltipAt(map, 0.3, 0.1);
	seen.zero = tooltipAt(map, 0.1, 0.1);
	seen.missing = tooltipAt(map, 0.1, 0.9);
	seen.thread = tooltipAt(threads, 0.104, 0.1);
	seen.series = tooltipAt(series, 0.256, 0.5);
	seen.bin = tooltipAt(document.querySelector(".target"), 0.5, 0.5);
	slide(2);
	seen.layer = tooltipAt(map, 0.3, 0.1);
	seen.number = document.querySelector(".numbers").children[1].textContent;
	seen.changed = picture() !== whole;
	slide(0);
	seen.restored = picture() === whole;
	slider.dispatchEvent(new KeyboardEvent("keydown", { key: " " }));
	await new Promise((resolve) => setTimeout(resolve, 900));
	seen.played = slider.value;
	seen.title = document.querySelector("h1").textContent;
	seen.injected = document.querySelectorAll("img, b").length;
	seen.requests = performance.getEntriesByType("resource").length;
	seen.errors = errors.length;

	document.body.textContent =
		`\n${Object.entries(seen).map(([key, value]) => `${key}: ${value}\n`).join("")}`;
});
