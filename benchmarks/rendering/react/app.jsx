import { lazy, Suspense } from "react";
import { createRoot } from "react-dom/client";
import "./app.css";

const Product = lazy(() => import("./product.jsx"));

createRoot(document.getElementById("root")).render(
  <>
    <header>Free delivery over €500</header>
    <Suspense fallback={<p>Loading…</p>}>
      <Product />
    </Suspense>
  </>,
);
