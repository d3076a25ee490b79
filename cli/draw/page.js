/* SPDX-License-Identifier: MIT */
/* Tooltips and time sliders. A user's text reaches the page only through textContent. */
"use strict";

(() => {
	const SVG = "http://www.w3.org/2000/svg";
	const MARKS = ["", " (estimated)", " (partial)"];
	const PLAY_MS = { whole: 12000, leastStep: 60, mostStep: 600 };

	const exact = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 15 });
	const brief = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
	const tooltip = add(document.body, "div", { class: "tooltip", role: "tooltip", hidden: "" });

	function setAttributes(element, attributes) {
		for (const [name, value] of Object.entries(attributes))
			element.setAttribute(name, value);
	}

	function add(parent, tag, attributes = {}) {
		const element = parent instanceof SVGElement ?
			document.createElementNS(SVG, tag) : document.createElement(tag);

		setAttributes(element, attributes);
		return parent.appendChild(element);
	}

	function clamp(value, least, most) {
		return Math.max(least, Math.min(value, most));
	}

	function withUnit(value, unit) {
		return value === null ? "missing" : `${exact.format(value)} ${unit}`.trim();
	}

	/* As cell_add_prefixed() does. */
	function prefixed(value) {
		const size = Math.abs(value);
		const power = size < 1e4 ? 0 : Math.min(Math.floor(Math.log10(size) / 3), 6);
		const scaled = value / 1000 ** power;

		return (Math.abs(scaled) < 100 ? brief.format(scaled) : exact.format(Math.round(scaled))) +
			" kMGTPE"[power].trim();
	}

	function showTooltip(event, lines) {
		tooltip.textContent = lines.join("\n");
		tooltip.hidden = false;

		const { width, height } = tooltip.getBoundingClientRect();
		const right = document.documentElement.clientWidth - width - 4;
		const above = event.clientY - height - 12;

		tooltip.style.left = `${clamp(event.clientX + 12, 4, right)}px`;
		tooltip.style.top = `${above < 4 ? event.clientY + 20 : above}px`;
	}

	/*
	 * Shows the lines that describe() gives for the pointer's place in the element, from 0 to 1
	 * each way. Returns a function that refreshes them.
	 */
	function followPointer(element, describe, cursor) {
		let last = null;

		function update(event) {
			last = event;
			cursor?.setAttribute("visibility", event ? "visible" : "hidden");
			if (!event) {
				tooltip.hidden = true;
				return;
			}
			const box = element.getBoundingClientRect();

			showTooltip(event, describe((event.clientX - box.left) / box.width,
				(event.clientY - box.top) / box.height));
		}

		element.addEventListener("pointermove", update);
		element.addEventListener("pointerdown", update);
		element.addEventListener("pointerleave", () => update(null));
		return () => last && update(last);
	}

	function followPlot(plot, cursor, describe) {
		const surface = add(plot, "rect", {
			class: "surface", width: "100%", height: "100%", fill: "transparent",
		});

		return followPointer(surface, describe, cursor);
	}

	/* Position 0 shows all layers together, and the single layers follow it. */
	function addPlayer(plot, layers, show) {
		const count = layers.names.length;
		const player = add(plot.closest("section"), "div", { class: "player" });
		const button = add(player, "button", { type: "button" });
		const slider = add(player, "input", {
			type: "range", min: 0, max: count, value: 0, "aria-label": layers.label || "time",
		});
		const output = add(player, "output");
		let timer = null;

		function moveTo(position) {
			slider.value = position;
			output.textContent = position ? layers.names[position - 1] : "All the time";
			slider.setAttribute("aria-valuetext", output.textContent);
			show(position - 1);
		}

		function pause() {
			clearInterval(timer);
			timer = null;
			button.textContent = "Play";
		}

		function advance() {
			moveTo((slider.valueAsNumber + 1) % (count + 1));
			if (!slider.valueAsNumber)
				pause();
		}

		function toggle() {
			if (timer) {
				pause();
				return;
			}
			button.textContent = "Pause";
			timer = setInterval(advance,
				clamp(PLAY_MS.whole / count, PLAY_MS.leastStep, PLAY_MS.mostStep));
			moveTo(slider.valueAsNumber % count + 1);
		}

		button.addEventListener("click", toggle);
		slider.addEventListener("input", () => {
			pause();
			moveTo(slider.valueAsNumber);
		});
		slider.addEventListener("keydown", (event) => {
			if (event.key === " ") {
				event.preventDefault();
				toggle();
			}
		});
		plot.parentNode.before(player);
		pause();
		moveTo(0);
	}

	/* For each layer, a map from a cell's index to its value and the level of its colour. */
	function unpackLayers(data) {
		const layers = data.layers.names.map(() => new Map());
		const size = data.whole.length;

		for (let i = 0, place = 0; i < data.cells.length; i += 3) {
			place += data.cells[i];
			layers[Math.floor(place / size)].set(place % size,
				{ value: data.cells[i + 1], level: data.cells[i + 2] });
		}
		return layers;
	}

	function cellOf(data, layer, index) {
		const value = data.whole[index] === null ? null : data.absent;

		return layer.get(index) ?? { value, level: data.levels };
	}

	function drawLayer(data, layer, paths, numbers) {
		const columns = data.columns.names.length;
		const outlines = new Map();

		data.whole.forEach((_, index) => {
			const { value, level } = cellOf(data, layer, index);
			const isBlank = level >= data.levels;
			const name = isBlank ? "blank" : `h${level}`;
			const number = numbers?.children[index];

			if (number) {
				number.textContent = value === null ? "" : prefixed(value);
				number.setAttribute("class", `middle ${isBlank ? "tick" : name}`);
			}
			if (value !== null) {
				outlines.set(name, (outlines.get(name) ?? "") +
					`M${index % columns} ${Math.floor(index / columns)}h1v1h-1z`);
			}
		});
		paths.replaceChildren();
		for (const [name, d] of outlines)
			add(paths, "path", { class: `cell ${name}`, d });
	}

	function setUpHeatMap(plot, data) {
		const paths = plot.querySelector(".paths");
		const numbers = plot.querySelector(".numbers");
		const wholes = [paths, numbers].filter(Boolean).map((e) => [e, e.cloneNode(true)]);
		const [rows, columns] = [data.rows, data.columns].map((side) => side.names.length);
		const layers = data.layers ? unpackLayers(data) : [];
		const cursor = add(plot, "rect", {
			class: "cursor", visibility: "hidden",
			width: `${100 / columns}%`, height: `${100 / rows}%`,
		});
		const name = (side, index) => `${side.label} ${side.names[index]}`.trim();
		let shown = -1;

		const refresh = followPlot(plot, cursor, (x, y) => {
			const column = clamp(Math.floor(x * columns), 0, columns - 1);
			const row = clamp(Math.floor(y * rows), 0, rows - 1);
			const index = row * columns + column;
			const value = shown < 0 ? data.whole[index] : cellOf(data, layers[shown], index).value;

			setAttributes(cursor, { x: `${100 * column / columns}%`, y: `${100 * row / rows}%` });
			return [withUnit(value, data.unit), name(data.rows, row), name(data.columns, column),
				...shown < 0 ? [] : [name(data.layers, shown)]];
		});

		if (layers.length < 2)
			return;
		addPlayer(plot, data.layers, (layer) => {
			shown = layer;
			plot.closest("section").classList.toggle("layered", layer >= 0);
			if (layer >= 0)
				drawLayer(data, layers[layer], paths, numbers);
			else
				wholes.forEach(([e, whole]) => e.replaceChildren(...whole.cloneNode(true).children));
			refresh();
		});
	}

	function nearest(points, distance) {
		return points.reduce((a, b) => distance(b) < distance(a) ? b : a);
	}

	/* A step holds its value. Any other line has a value only at its own points. */
	function describeLine(line, x, unit) {
		const point = line.steps ? line.points.findLast((p) => p[0] <= x) :
			line.points.find((p) => p[0] === x);

		if (!point)
			return [];

		const [, y, mark, low, high] = point;
		const range = low === undefined ? "" : `, from ${exact.format(low)} to ${exact.format(high)}`;

		return [(line.name ? `${line.name}: ` : "") + withUnit(y, unit) +
			(y === null ? "" : MARKS[mark] + range)];
	}

	function setUpLines(plot, data) {
		const points = data.lines.flatMap((line) => line.points);
		const cursor = add(plot, "line", { class: "cursor", visibility: "hidden", y2: "100%" });
		const along = data.log ? Math.log : (x) => x;
		const placeOf = (x) => (along(x) - along(data.from)) / (along(data.to) - along(data.from));

		if (!points.length)
			return;
		followPlot(plot, cursor, (across) => {
			const [x] = nearest(points, (point) => Math.abs(placeOf(point[0]) - across));
			const place = `${100 * placeOf(x)}%`;

			setAttributes(cursor, { x1: place, x2: place });
			return [withUnit(x, data.xUnit),
				...data.lines.flatMap((line) => describeLine(line, x, data.unit))];
		});
	}

	for (const element of document.querySelectorAll("section > data")) {
		const data = JSON.parse(element.value);
		const setUp = data.kind === "heat" ? setUpHeatMap : setUpLines;

		setUp(element.parentNode.querySelector(".plot"), data);
	}

	/* A line must not break between a number and its unit, or at the hyphen of a name. */
	for (const paragraph of document.querySelectorAll(".finding, p.warning, p.footnote")) {
		const parts = paragraph.textContent.split(/(\d (?:%|[mun]?s\b|[KMG]iB|MHz|CPUs)|--\w+|\w-\w)/);

		paragraph.textContent = "";
		parts.forEach((part, i) => {
			(i % 2 ? add(paragraph, "span", { class: "unbroken" }) : paragraph).append(part);
		});
	}

	/* Without this script, the browser shows these titles itself, but slowly. */
	for (const title of document.querySelectorAll(".target > title, .span > title")) {
		followPointer(title.parentNode, () => [title.textContent]);
		title.parentNode.setAttribute("aria-label", title.textContent);
		title.remove();
	}
})();
